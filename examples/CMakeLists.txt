# A project of its own, which uses an installed libkudzu.
cmake_minimum_required(VERSION 3.22)
project(front LANGUAGES C)

find_package(kudzu 0.1 REQUIRED)
add_executable(front front.c)
target_link_libraries(front PRIVATE kudzu::kudzu)

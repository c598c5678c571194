# A project of its own, which uses an installed libkudzu.
cmake_minimum_required(VERSION 3.22)
project(kudzu_examples LANGUAGES C)

find_package(kudzu 0.2 REQUIRED)
foreach(name front forecast)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE kudzu::kudzu)
endforeach()

#!/usr/bin/env bash
# Installs the missing packages of packages.txt for the given purposes.
set -euo pipefail

wanted=()
while read -r purpose package; do
  # Ubuntu's Chromium is a snap, which cannot open the tests' files. Without one, those tests skip.
  if [[ $purpose == browser ]] && ! grep -qsx ID=debian /etc/os-release; then
    continue
  fi
  if [[ " $* " == *" $purpose "* ]]; then
    wanted+=("$package")
  fi
done <"$(dirname "$0")/packages.txt"

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu; going on as if these were installed: ${wanted[*]}" >&2
  exit 0
fi

missing=()
for package in "${wanted[@]}"; do
  if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
    missing+=("$package")
  fi
done
if ((${#missing[@]} == 0)); then
  exit 0
fi

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "As root, run this and then try again: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  apt=(sudo "${apt[@]}")
fi
echo "Installing ${missing[*]}" >&2
"${apt[@]}" update
"${apt[@]}" install -y --no-install-recommends "${missing[@]}"

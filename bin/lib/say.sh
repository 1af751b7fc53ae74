# shellcheck shell=bash

say() { printf 'ainode: %s\n' "$*" >&2; }
die() {
  say "$*"
  exit 1
}

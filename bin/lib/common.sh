# shellcheck shell=bash
# What every script needs, in a checkout or a package.

say() { printf 'ainode: %s\n' "$*" >&2; }
die() {
  say "$*"
  exit 1
}

# Creates the folders if it may, and sets `as` to what a command needs in front to write in them.
# shellcheck disable=SC2034
choose_writer() { # REMEDY FOLDER...
  local each
  as=()
  for each in "${@:2}"; do
    mkdir -p "$each" 2>/dev/null && [[ -w $each ]] && continue
    command -v sudo >/dev/null || die "cannot write to $each; $1"
    as=(sudo)
  done
}

# Whether SITE_PACKAGES has PyPI's build of the torch that REQUIREMENTS pins. Other builds of that
# version have a suffix in this folder's name, or no CUDA.
is_torch_of() { # REQUIREMENTS SITE_PACKAGES
  [[ -d $2/torch-$(sed -n 's/^torch==//p' "$1").dist-info && -e $2/torch/lib/libtorch_cuda.so ]]
}

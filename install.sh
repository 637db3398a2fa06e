#!/bin/sh
# Build tellonce, or take the binaries of a release archive, then hand over to `tellonce install`.
set -eu

usage() {
    cat <<'END'
Install tellonce and register it with each coding agent on this machine.
In a checkout it builds first; in a release archive it takes the binaries in bin/.

Usage: ./install.sh [--mode MODE] [--host HOST]... [--bin-dir DIR] [--no-model] [--dry-run]

  --mode MODE    observe (record and remind), enforce (also block) or full.
                 Without it the mode stays as it is: observe, on a first install.
  --host HOST    claude, copilot, codex, gemini, qwen, opencode, cursor or vscode; repeatable.
                 Default: each one that is found, and that you have not left out.
  --bin-dir DIR  Take the binaries in DIR, and do not build.
  --no-model     Do not fetch the 23 MB model that finds notes by their meaning.
  --dry-run      Show what would be installed, and install nothing.

With no host on the machine, it installs the binaries and plays a demo.
To remove it again: tellonce uninstall
END
}

fail() {
    printf 'install.sh: %s\n' "$1" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null 2>&1
}

bin_dir=
demo=yes
previous=
for argument in "$@"; do
    case $argument in
    -h | --help)
        usage
        exit 0
        ;;
    --bin-dir=*) bin_dir=${argument#*=} ;;
    --host | --host=* | --dry-run | --json) demo=no ;;
    esac
    if [ "$previous" = --bin-dir ]; then bin_dir=$argument; fi
    previous=$argument
done
case $previous in
--bin-dir | --mode | --host) fail "$previous needs a value; see --help" ;;
esac
for program in claude copilot codex gemini qwen opencode cursor-agent cursor code; do
    if has "$program"; then demo=no; fi
done

case $0 in
*/*) here=$(CDPATH='' cd -- "${0%/*}/" && pwd) ;;
*) here=$PWD ;;
esac
if [ -z "$bin_dir" ] && [ ! -f "$here/Cargo.toml" ]; then
    bin_dir=$here/bin
    [ -x "$bin_dir/tellonce" ] || fail "$here has no bin/tellonce and no Cargo.toml. Unpack the whole archive."
elif [ -z "$bin_dir" ]; then
    has cargo || fail "building needs cargo. Install Rust (https://rustup.rs), or use a release archive."
    # Named outright, so that a cargo setting cannot put the binaries where we do not look.
    target=${CARGO_TARGET_DIR:-$here/target}
    case $target in /*) ;; *) target=$PWD/$target ;; esac
    # From the checkout, where Cargo finds our settings.
    (cd "$here" && cargo build --release --locked --target-dir "$target")
    bin_dir=$target/release
fi
[ -x "$bin_dir/tellonce" ] || fail "there is no tellonce binary in $bin_dir. Leave out --bin-dir to build one."

"$bin_dir/tellonce" install "$@"
if [ "$demo" = yes ]; then
    echo
    exec "$bin_dir/tellonce" demo
fi

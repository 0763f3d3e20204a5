#!/bin/sh
# Installs `node` (with npm), `chromium` or `firefox`, if it is missing. Only checks and tests need them.
set -eu
. scripts/packages.sh
PATH=$PATH:$tools/bin

case ${1:-} in
node) programs="node npm" packages="nodejs npm" formula=node ;;
chromium) programs=chromium packages=chromium formula="--cask chromium" ;;
firefox) programs=firefox-esr packages=firefox-esr formula="--cask firefox@esr" ;;
*) fail "Usage: $0 node|chromium|firefox" ;;
esac

all_found() {
    for program in $programs; do has "$program" || return 1; done
}

all_found && exit 0

# wrap NAME COMMAND: puts a program on make's PATH. In COMMAND, $root is where packages are unpacked.
wrap() {
    mkdir -p "$tools/bin"
    printf '#!/bin/sh\nroot=${0%%/*}/../root\n%s "$@"\n' "$2" >"$tools/bin/$1"
    chmod +x "$tools/bin/$1"
}

# Ubuntu has no firefox-esr, and any recent Firefox will do.
if [ "$1" = firefox ] && has firefox; then
    wrap firefox-esr "exec firefox"
    exit 0
fi

# unpack_browser NAME: Debian keeps either browser in /usr/lib/NAME/NAME.
unpack_browser() {
    apt_unpack "$1" || return 1
    wrap "$1" 'for folder in "$root"/usr/lib/*-linux-* "$root"/lib/*-linux-* "$root"/usr/lib/*-linux-*/pulseaudio; do
    export LD_LIBRARY_PATH="$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
done
exec "$root/usr/lib/'"$1/$1"'"'
}

unpack_chromium() {
    unpack_browser chromium
}

unpack_firefox() {
    unpack_browser firefox-esr
}

# Debian's own Node runs only from /usr, so its npm is run on the Node that Playwright brings.
unpack_node() {
    apt_unpack npm || return 1
    has node || wrap node 'exec "$root"/../../.venv/lib/python*/site-packages/playwright/driver/node'
    wrap npm 'NODE_PATH=$root/usr/share/nodejs exec node "$root/usr/share/nodejs/npm/bin/npm-cli.js"'
}

if [ "$(uname)" = Darwin ]; then
    command="brew install $formula"
    if has brew; then $command || true; fi
    # An application is not on the PATH.
    app=/Applications/Firefox.app/Contents/MacOS/firefox
    if [ "$1" = firefox ] && [ -x "$app" ]; then wrap firefox-esr "exec $app"; fi
else
    command="sudo apt-get install $packages"
    apt_install $packages || "unpack_$1" || true
fi

all_found || fail "Could not install $programs. Run this, or your system's equivalent, and then make again:" \
    "    $command"

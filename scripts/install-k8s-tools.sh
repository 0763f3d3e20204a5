#!/bin/sh
# Installs what `make check-k8s` runs, and the tests' S3 server, from conda-forge into .tools.
set -eu
. scripts/packages.sh

# install FOLDER PACKAGE...
install() {
    name=$1
    shift
    [ "$(cat "$tools/$name/installed" 2>/dev/null)" != "$*" ] || return 0

    has micromamba || fail "This check gets $*" \
        "from conda-forge with micromamba, which is not on the PATH. Install it, and then make again:" \
        "    https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"

    echo "Installing $* into .tools/$name"
    rm -rf "${tools:?}/$name"
    micromamba create --yes --quiet --prefix "$tools/$name" --override-channels --channel conda-forge "$@"
    echo "$*" >"$tools/$name/installed"
}

install k8s kubernetes-server=1.34 kubernetes-client=1.34 etcd docker-compose actionlint traefik=3 grpcurl
# The oldest Postgres that Riverlog runs on, and the one in the manifests, to upgrade between them.
install postgres-15 postgresql=15
install postgres-17 postgresql=17
install seaweedfs seaweedfs=4

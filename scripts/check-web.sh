#!/bin/sh
# Fails if the SDK's generated types or the web client's built files are not what the sources give now.
set -eu
fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT

same() {
    diff -rq "$1" "$2" && return
    echo "$3 out of date: run \`make web\`." >&2
    exit 1
}

.venv/bin/buf generate --template sdk/typescript/buf.gen.yaml --output "$fresh"
same sdk/typescript/src/gen "$fresh/sdk/typescript/src/gen" "The SDK's types are"
npm run --silent build --workspace web -- --logLevel warn --outDir "$fresh/static"
same services/gateway/riverlog_gateway/static "$fresh/static" "The built web client is"

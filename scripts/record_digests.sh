#!/usr/bin/env bash
# Rewrites tests/digests.txt from upstream's own synthesis. It takes some 20 core-minutes.
set -euo pipefail

for id in {porep,snap,wpost,winning}-{2k,8m,512m,32g,64g}; do
  figures=$(build/reference/release/grotto-reference digest "$id")
  echo "$id $figures"
done | tee build/digests.txt
mv build/digests.txt tests/digests.txt

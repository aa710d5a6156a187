#!/bin/sh
# A campaign as a Slurm array, and a merge when all its tasks have ended.
#
#   cargo dissent bundle BUNDLE
#   sh dissent-slurm.sh BUNDLE STORE [SHARDS [MINUTES [OPTIONS OF sbatch]]]
#
# The nodes must see BUNDLE and the current folder, where the logs and the report go. STORE is a folder
# that they see too, or s3://BUCKET/PREFIX with the AWS_ variables set. It prints the two jobs' ids.
set -eu

DISSENT=$(cd "$1" && pwd)/cargo-dissent
DISSENT_STORE=$2
DISSENT_SHARDS=${3:-4}
DISSENT_MINUTES=${4:-60}
DISSENT_ID=slurm-$(date -u +%Y%m%dT%H%M%SZ)
export DISSENT DISSENT_STORE DISSENT_SHARDS DISSENT_MINUTES DISSENT_ID
shift $(($# < 4 ? $# : 4))

# Each job has its state on its node's own disk. One that is requeued resumes from the store. A broken
# one leaves its state, of which the store may lack some.
# shellcheck disable=SC2016
start='state=$(mktemp -d); trap "[ \$? = 3 ] || rm -rf \"\$state\"" EXIT; trap : TERM
  "$DISSENT" --state "$state"'
# shellcheck disable=SC2016
common='--store "$DISSENT_STORE" --id "$DISSENT_ID"'

# Findings are for the merge to report.
array=$(sbatch --parsable --job-name=dissent --array="1-$DISSENT_SHARDS" --time=$((DISSENT_MINUTES + 20)) \
  --output="dissent-%A-%a.log" "$@" --wrap="$start campaign $common --time \"\${DISSENT_MINUTES}m\" \
  --shard \"\$SLURM_ARRAY_TASK_ID/\$DISSENT_SHARDS\" --jobs \"\${SLURM_CPUS_PER_TASK:-1}\" || exit \$((\$? == 1 ? 0 : \$?))")
merge=$(sbatch --parsable --job-name=dissent-merge --dependency="afterany:${array%;*}" --time=120 \
  --output="dissent-%j.log" "$@" --wrap="$start merge $common --out dissent-report")
echo "${array%;*} ${merge%;*}"

#!/usr/bin/env bash
# Scores the example afresh through a one-node Slurm, cancelling one job on the way, and compares the scores with
# the local run's. It also has a job serve a judge on two stand-in GPUs, and another generate a checkpoint's videos.
# The cluster has private network, mount and process namespaces, so it leaves nothing behind.
set -euo pipefail
cd "$(dirname "$0")/.."
results=.tools/slurm-results

skip() { echo "Skipped: $1"; exit 0; }

prepare() {
    [ "$(id -u)" = 0 ] || skip "a private Slurm needs root."
    unshare --net --mount --pid --fork true 2>/dev/null || skip "this system allows no namespaces."
    if ! command -v slurmctld >/dev/null || ! command -v munged >/dev/null || ! command -v ip >/dev/null; then
        command -v apt-get >/dev/null || skip "Slurm is not installed, and there is no apt-get to install it."
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends slurm-wlm munge iproute2
    fi
    rm -rf "$results"
    .venv/bin/worldgauge run # also downloads the weights, since the cluster has no network
}

start_cluster() {
    local state=/etc/slurm node
    node=$(hostname -s)
    mount -t tmpfs -o mode=755 tmpfs "$state"
    mkdir "$state/controller" "$state/spool"
    echo "127.0.0.1 localhost $node" >"$state/hosts"
    mount --bind "$state/hosts" /etc/hosts
    ip link set lo up
    ip addr add 127.0.0.2/8 dev lo # getaddrinfo wants an address besides 127.0.0.1
    mungekey --create --keyfile="$state/munge.key"
    munged --key-file="$state/munge.key" --socket="$state/munge.sock" --pid-file="$state/munged.pid" \
        --log-file="$state/munged.log" --seed-file="$state/munged.seed"
    for gpu in 0 1 2; do mknod "$state/gpu$gpu" c 1 3; done # copies of /dev/null, which Slurm hands out as GPUs
    echo "Name=gpu File=$state/gpu[0-2]" >"$state/gres.conf"
    cat >"$state/slurm.conf" <<CONF
ClusterName=example
SlurmctldHost=$node(127.0.0.1)
NodeName=$node NodeAddr=127.0.0.1 CPUs=8 RealMemory=4000 Gres=gpu:3
GresTypes=gpu
PartitionName=main Nodes=ALL Default=YES State=UP
SlurmUser=root
AuthInfo=socket=$state/munge.sock
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
MinJobAge=600
MpiDefault=none
# These need no cgroups and no database.
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
AccountingStorageType=accounting_storage/none
CONF
    slurmctld
    slurmd
    timeout 60 sh -c 'until [ "$(sinfo --noheader --format=%t)" = idle ]; do sleep 1; done'
}

stored_answers() { find "$results/cache/answers" -name '[0-9a-f]*.json' -printf '%p %T@\n' 2>/dev/null | sort; }

run_with_a_cancelled_job() {
    .venv/bin/worldgauge run --profile slurm --config results="$results" &
    local run=$! job="" before
    until [ -n "$(stored_answers)" ] && [ -n "$job" ]; do
        kill -0 "$run" # it must not end before a judge job is under way
        sleep 0.5
        job=$(squeue --noheader --states=running --format='%i %k' | awk '/rule_judge/ {print $1}')
    done
    before=$(stored_answers)
    scancel "$job"
    echo "Cancelled judge job $job with $(echo "$before" | wc -l) answer(s) stored."
    wait "$run" && { echo "The run did not notice the cancelled job."; exit 1; }
    .venv/bin/worldgauge run --profile slurm --config results="$results"
    [ -z "$(comm -23 <(echo "$before") <(stored_answers))" ] || { echo "A stored answer was asked again."; exit 1; }
}

run_with_a_served_judge() {
    local served=$results-served model
    # The pinned snapshot by its path, since the cache may not know the hub's main branch.
    model=$(.venv/bin/python -c 'import json, sys; print(json.load(sys.stdin)["path"])' \
        <results/worldreasonbench/weights/smolvlm.json)
    rm -rf "$served"
    mkdir -p "$served"
    echo "<video><question> Answer Yes or No." >"$served/ask.txt" # all that so small a model can follow
    cat >"$served/qa.json" <<JSON
[{"id": "fill-1", "category": "World-Knowledge", "video_prompt": "A glass fills.", "binary_qa": [
  {"question": "Is there a machine?", "ground_truth": "Yes", "question_type": "factual", "difficulty": "easy"}]}]
JSON
    cat >"$served/config.yaml" <<YAML
results: $served/results
generators:
  faithful: {worldreasonbench: results/example/faithful/worldreasonbench}
  forgetful: {worldreasonbench: results/example/forgetful/worldreasonbench}
worldreasonbench:
  {qa: $served/qa.json, protocols: qa, qa_mode: binary, prompts: {answer_binary: $served/ask.txt}}
judge:
  serve: $PWD/.venv/bin/transformers serve $model --device cpu --dtype float32 --host 127.0.0.1 --port {port}
  serve_gpus: 2
  serve_mem_mb: 3900
  max_frames: 1
  max_tokens: 8
  concurrency: 1
  probe: false
audit: false # which would take this judge an hour on a CPU
strict: true
YAML
    .venv/bin/worldgauge run worldreasonbench --profile slurm --configfile "$served/config.yaml"
    [ "$(squeue --noheader --states=all --format=%k | grep -c rule_judge_all)" = 1 ] || { echo "It was not one job."; exit 1; }
    squeue --noheader --states=all --format='%k %D %C' | grep -q 'rule_judge_all.* 1 8$' || { echo "It lacked its CPUs."; exit 1; }
    ! grep -qsa 'transformers.serv[e]' /proc/[0-9]*/cmdline || { echo "The judge's server is still running."; exit 1; }
    echo "One job served the judge for both generators, and stopped it."
}

run_with_a_generated_checkpoint() {
    local training=$results-training
    rm -rf "$training"
    mkdir -p "$training/ckpt"
    echo faithful >"$training/ckpt/100.pt"
    # The stand-in model copies the videos of the example's generator that its checkpoint names.
    cat >"$training/sample.py" <<'PYTHON'
import csv, os, pathlib, shutil, sys

assert os.environ["SLURM_JOB_ID"] and len(os.environ["CUDA_VISIBLE_DEVICES"].split(",")) == 2
source = pathlib.Path("results/example", open(sys.argv[2]).read().strip(), "memobench")
for case in csv.DictReader(open(sys.argv[1], newline="")):
    shutil.copyfile(next(source.rglob(case["id"] + ".mp4")), case["output"])
PYTHON
    cat >"$training/config.yaml" <<YAML
results: $training/results
generators:
  ours:
    memobench: $training/runs/step{step}
    checkpoints: $training/ckpt/{step}.pt
    generate: $PWD/.venv/bin/python $training/sample.py {cases} {checkpoint}
    generate_gpus: 2
    generate_mem_mb: 1000
memobench: {data: results/example/memobench, metrics: [pixel]}
strict: true
YAML
    .venv/bin/worldgauge run memobench --profile slurm --configfile "$training/config.yaml"
    .venv/bin/worldgauge run memobench --profile slurm --configfile "$training/config.yaml" --quiet host 2>&1 |
        grep "Nothing to be done"
    [ "$(squeue --noheader --states=all --format=%k | grep -c rule_generate_videos)" = 1 ] || { echo "It was not one job."; exit 1; }
    cmp "$training/results/memobench/ours-step100/metrics/pixel.csv" results/memobench/faithful/metrics/pixel.csv
    echo "One job generated the checkpoint's videos, and a second run had nothing to do."
}

if [ "${1:-}" = --inside ]; then
    export HF_HUB_OFFLINE=1
    start_cluster
    run_with_a_generated_checkpoint
    run_with_a_served_judge
    run_with_a_cancelled_job
else
    prepare
    unshare --net --mount --pid --fork --kill-child --mount-proc bash tools/slurm_example.sh --inside
    .venv/bin/python tools/same_scores.py results "$results"
fi

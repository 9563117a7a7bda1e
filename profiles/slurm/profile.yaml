# Each rule states its own memory, time and GPU; cheap rules stay on the submitting node. See docs/clusters.md.
executor: slurm
jobs: 64
max-threads: 2
local-cores: 2
# Memory and time grow with each attempt.
retries: 2
latency-wait: 30
# squeue works with or without accounting; sacct never reports a job's end without it.
slurm-status-command: squeue
slurm-no-account: true
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5

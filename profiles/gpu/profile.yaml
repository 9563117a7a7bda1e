# A workstation with GPUs: each backbone job gets one to itself, and a run without any stops instead of crawling.
# The number of GPUs is counted; pass `--resources gpu=N` to run more or fewer such jobs at once.
cores: all
config:
  - "backbones={device: cuda}"

# worldgauge run data --configfile worldgauge.yaml     download the benchmarks
# worldgauge run inputs --configfile worldgauge.yaml   what is there to generate?
# worldgauge run check --configfile worldgauge.yaml    what is missing or broken?
# worldgauge run plan --configfile worldgauge.yaml     what will the judge cost?
# worldgauge run --configfile worldgauge.yaml          score everything
# Relative paths start at the folder that you run in. Keep only the benchmarks that you have videos for.

results: results

generators:
  my-model:
    memobench: output/my-model # holds Synthetic/ and/or Real/
    # videoscience: videos/my-model # vid_<id>_run_<k>.mp4
    # worldreasonbench: videos/my-model # <id>.mp4
    # names: "{id}_*" # if your files are called 007_seed42.mp4
    # label: Ours (14B)
  # my-runs:
  #   memobench: runs/step{step}/seed{seed} # one row, as mean and standard deviation, and a curve over the steps
  #   generate: python sample.py {cases} --checkpoint {checkpoint} --seed {seed} # optional: makes the missing videos
  #   checkpoints: ckpt/{step}.pt
  #   seeds: [1, 2]

# sample: 40 # a seeded subset of each benchmark
# baselines: published # the papers' own rows, beside yours

memobench:
  data: data # the benchmark's data/ folder, as downloaded
  # clips: scenes.csv # your own scenes, in place of the benchmark's
  # ids: [Barnyard_001, 7] # only these cases, or a file of them; every benchmark has this key
  # metrics: [pixel, identity, motion, camera] # default: every group that the preset has
  # controls: [frozen, ground_truth] # trivial videos that show each metric's floor and ceiling

# videoscience:
#   experiments: data_filtered.jsonl # the paper's 160 prompts; data.csv has all 226

# worldreasonbench:
#   qa: WorldReasonBench # a folder, or a list of QA files
#   images: WorldReasonBench/data
#   accept_terms: true # no redistribution, modification or commercial use

backbones:
  preset: portable # runs anywhere; `official` has the papers' models, and wants a GPU and access to SAM 3

# VideoScience, WorldReasonBench and MemoBench's vqa need a judge, and none is assumed.
# judge:
#   provider: openai # any compatible server; or openai-responses, gemini, anthropic; for one GPU, `embedded` with Qwen/Qwen3.5-4B
#   base_url: http://127.0.0.1:8000/v1 # leave out for the provider's own service
#   model: Qwen/Qwen3.5-27B
#   api_key_env: MY_SERVER_KEY # if that server takes a key: the variable's name, never the key
#   max_requests: 1000 # a paid judge needs a cap for over 200

# Python files with per-clip metrics of your own.
# plugins: [my_metrics.py]

# Result files of the official scripts, to stand beside yours in one leaderboard.
# imports:
#   - benchmark: memobench
#     path: leaderboard.csv

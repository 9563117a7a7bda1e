# Defaults only; see docs/configuration.md. Generated from the settings classes by `make generated`.
results: results
cache: null
strict: false
clips_per_shard: 64
example: null
generators: {}
sample: null
sample_seed: 0
baselines: null
imports: []
plugins: []
plugin_env: null
tables:
  columns: {}
  captions: {}
  intervals: false
  ablation: null
  bold_published: false
figures:
  width: page
  metrics: {}
  colour_order: []
  cases: {}
  frames: 5
report:
  previews: true
  preview_side: 384
  preview_frames: 240
trackers:
  tensorboard: null
  wandb: null
judge:
  provider: null
  model: null
  base_url: null
  serve: null
  serve_gpus: null
  serve_mem_mb: 64000
  serve_timeout_seconds: 1800.0
  server_name: null
  batch: false
  api_key_env: null
  media: null
  fps: null
  max_frames: null
  max_side: null
  temperature: null
  max_tokens: null
  max_tokens_field: null
  extra_body: {}
  concurrency: 16
  probe: true
  timeout_seconds: 900.0
  retries: 5
  backoff_seconds: 1.0
  tries: null
  skip: []
  max_requests: null
  max_cost: null
  input_price: null
  cached_input_price: null
  output_price: null
second_judge: null
audit: true
spot_check:
  videos: 50
  seed: 0
backbones:
  preset: official
  weights: {}
  device: auto
  batch_size: null
  precision: float32
  clip_activation: gelu
media:
  timeout_seconds: 60.0
  max_frames: 10000
  max_pixels: 16777216
download:
  github_files: https://raw.githubusercontent.com
memobench:
  ids: null
  protocol: null
  judge: null
  data: null
  clips: null
  questions: null
  revision: null
  metrics: null
  controls: []
  mode: both
  limit: null
  max_side: 640
  sample_step: 4
  field_of_view: 70.0
  real_prompts: null
  ors_frames: 4
  prompts: {}
videoscience:
  ids: null
  protocol: null
  judge: null
  experiments: null
  human_ratings: null
  reference_videos: null
  controls: []
  ready_only: false
  authors: []
  max_runs: null
  runs: []
  max_frames: null
  fps: null
  max_images: null
  checklists: null
  generate_checklists: false
  checklist_model: null
  evidence: false
  prompts: {}
worldreasonbench:
  ids: null
  protocol: null
  judge: null
  qa: []
  accept_terms: false
  qa_mode: open_ended
  protocols:
  - qa
  - pointwise
  controls: []
  images: null
  pairs: null
  pair_root: null
  judges: {}
  limit: null
  prompt_field: null
  delta_rg: null
  unreadable: null
  answer_max_tokens: null
  grade_max_tokens: null
  rating_model: null
  prompts: {}

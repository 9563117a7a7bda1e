# Decoding, the features that need no network, and the report. No torch.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - imageio-ffmpeg==0.8.2
      - jinja2==3.1.6
      - numpy==2.4.6
      - opencv-python-headless==5.1.0.95
      - openpyxl==3.1.5
      - pillow==13.0.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - xlrd==2.0.2

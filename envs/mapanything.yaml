# MapAnything has no release, and pins an older OpenCV than the other envs have.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - imageio-ffmpeg==0.8.2
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pillow==13.0.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - safetensors==0.8.0
      - torch==2.14.1
      - torchvision==0.29.1
      - xlrd==2.0.2
      - opencv-python-headless==4.10.0.84
      - mapanything @ https://github.com/facebookresearch/map-anything/archive/f7ebafb.tar.gz

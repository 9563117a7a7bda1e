# Vision backbones and the embedded judge.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - cjm-byte-track==0.0.6
      - imageio-ffmpeg==0.8.2
      - lpips==0.1.4
      - num2words==0.5.14
      - numpy==2.4.6
      - open-clip-torch==4.3.0
      - opencv-python-headless==5.1.0.95
      - openpyxl==3.1.5
      - pillow==13.0.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - safetensors==0.8.0
      - scipy==1.17.1
      - tokenizers==0.23.3
      - torch==2.14.1
      - torchvision==0.29.1
      - transformers==5.27.1
      - xlrd==2.0.2

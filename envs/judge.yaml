# Judges behind an API. No torch.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - anthropic==2.25.0
      - google-genai==3.12.0
      - httpx2==2.18.2
      - imageio-ffmpeg==0.8.2
      - numpy==2.4.6
      - openai==3.76.1
      - opencv-python-headless==5.1.0.95
      - openpyxl==3.1.5
      - pillow==13.0.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - xlrd==2.0.2

# Add to .gitlab-ci.yml. Replace OWNER with the account that hosts dmlcheck.
# Without a GPU, the static and trace stages run. On a Windows runner with one, use --require device.
# On Windows without one, add --adapter warp as well.
dmlcheck:
  image: python:3.12
  script:
    # An environment of its own: every build of onnxruntime overwrites the files of the others.
    - python -m venv /tmp/dmlcheck
    - /tmp/dmlcheck/bin/pip install "git+https://github.com/OWNER/dmlcheck"
    - /tmp/dmlcheck/bin/dmlcheck models --require trace --also junit=dmlcheck.xml --also html=dmlcheck.html
  artifacts:
    when: always
    paths: [dmlcheck.html]
    reports:
      junit: dmlcheck.xml

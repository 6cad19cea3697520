# Add to .gitlab-ci.yml. Replace OWNER with the account that hosts dmlcheck.
# Without a GPU, the static and trace stages run. On a Windows runner with one, use --require device.
dmlcheck:
  image: python:3.12
  script:
    - pip install "git+https://github.com/OWNER/dmlcheck"
    - dmlcheck models --require trace --also junit=dmlcheck.xml --also html=dmlcheck.html
  artifacts:
    when: always
    paths: [dmlcheck.html]
    reports:
      junit: dmlcheck.xml

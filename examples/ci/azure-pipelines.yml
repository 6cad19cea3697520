# Add to azure-pipelines.yml. Replace OWNER with the account that hosts dmlcheck.
# Without a GPU, the static and trace stages run. On a Windows agent with one, use --require device.
# On Windows without one, add --adapter warp as well.
pool:
  vmImage: ubuntu-latest

steps:
  - checkout: self
    lfs: "true" # Or the models are only pointers.
  - task: UsePythonVersion@0
    inputs:
      versionSpec: "3.12"
  # pipx gives it an environment of its own: every build of onnxruntime overwrites the files of the others.
  - script: pipx install --python python "git+https://github.com/OWNER/dmlcheck"
  - script: dmlcheck models --require trace --also junit=dmlcheck.xml
  - task: PublishTestResults@2
    condition: succeededOrFailed()
    inputs:
      testResultsFormat: JUnit
      testResultsFiles: dmlcheck.xml

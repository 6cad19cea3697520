# Add to .pre-commit-config.yaml. Replace OWNER with the account that hosts dmlcheck,
# and run `pre-commit autoupdate` to pin `rev`.
repos:
  - repo: https://github.com/OWNER/dmlcheck
    rev: main
    hooks:
      - id: dmlcheck

from dmlcheck.cli.main import main

main()

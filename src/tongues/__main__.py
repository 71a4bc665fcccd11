from tongues.cli.main import main

main()

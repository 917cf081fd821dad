from wholeword.cli.main import main

main()

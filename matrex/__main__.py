from matrex.cli.main import main

main()

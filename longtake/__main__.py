from longtake.cli import main

main()

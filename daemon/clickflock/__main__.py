from clickflock.cli import main

main()

from memtend.cli.main import main

main()

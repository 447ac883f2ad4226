from memtend.cli.main import run

run()

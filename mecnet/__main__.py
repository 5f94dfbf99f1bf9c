from mecnet.cli import main

main()

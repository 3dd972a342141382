from kubectl_ocpcheck.cli.main import main

if __name__ == "__main__":
    main()

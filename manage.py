#!/usr/bin/env python
from retrieval_site.console import main

if __name__ == "__main__":
    main()

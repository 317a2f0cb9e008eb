"""The network without a browser: the address guard and its proxy, logins, downloads and robots.txt."""

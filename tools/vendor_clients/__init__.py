"""Drives each cloud through `provoke serve` with its vendor's own client.

    PROVOKE_BIN=target/debug/provoke unshare -Urn python -m unittest discover -t tools -s tools/vendor_clients

With no network but loopback, the clients keep their real host names and go through the proxy. Elsewhere, or
with PROVOKE_ROUTE=endpoints, they are given loopback endpoints, so that none can reach a real cloud.
"""

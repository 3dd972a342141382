"""The least that a Python program can do: fetch metadata pages, and look only for the continue token.

usage: floor.py PORT CA_FILE TOKEN THREADS FIRST_PAGE...

It is given the first page of each list, so it reads no kubeconfig and needs no discovery.
"""

import http.client
import ssl
import sys
import threading
from collections import deque

_ACCEPT = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"


def fetch_lists(
    connection: http.client.HTTPSConnection, token: str, waiting: deque[str], sizes: list[int]
) -> None:
    headers = {"Accept": _ACCEPT, "Authorization": f"Bearer {token}"}
    while True:
        try:
            first_page = target = waiting.popleft()
        except IndexError:
            return
        while target:
            connection.request("GET", target, headers=headers)
            reply = connection.getresponse()
            body = reply.read()
            if reply.status != 200:
                return  # the count of pages shows it
            sizes.append(len(body))
            # The metadata of the list comes before its items.
            next_token = body[: body.find(b'"items"')].partition(b'"continue":"')[2].partition(b'"')[0]
            target = f"{first_page}&continue={next_token.decode()}" if next_token else ""


def main(port: str, ca_file: str, token: str, count: str, *first_pages: str) -> None:
    tls = ssl.create_default_context(cafile=ca_file)
    waiting = deque(first_pages)
    sizes: list[int] = []
    connections = [
        http.client.HTTPSConnection("127.0.0.1", int(port), context=tls) for _ in range(int(count))
    ]
    threads = [
        threading.Thread(target=fetch_lists, args=(each, token, waiting, sizes)) for each in connections
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(len(sizes), sum(sizes))


if __name__ == "__main__":
    main(*sys.argv[1:])

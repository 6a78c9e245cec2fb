"""Small services on the reference Python libraries of gRPC, WebSocket and GraphQL. Each prints its port and serves."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import graphql
import grpc
from grpc_reflection.v1alpha import reflection
from websockets.protocol import State
from websockets.sync.server import serve

AUTHORIZATION = "Bearer hunter2-hunter2"
# A double cannot hold this number.
FIRST_ID = 9007199254740993


def serve_grpc():
    messages, services = grpc.protos_and_services("store.proto")
    books, stalls = {}, []

    class Store(services.StoreServicer):
        def CreateBook(self, book, context):
            if ("authorization", AUTHORIZATION) not in context.invocation_metadata():
                context.abort(grpc.StatusCode.UNAUTHENTICATED, "log in first")
            if not book.page_title:
                context.abort(grpc.StatusCode.FAILED_PRECONDITION, "缺少 title")
            book.id = FIRST_ID + 2 * len(books)
            books[book.id] = book
            context.set_trailing_metadata([("x-shelf", "7")])
            return book

        def GetBook(self, request, context):
            return books.get(request.id) or context.abort(grpc.StatusCode.NOT_FOUND, "no such book")

        def ListBooks(self, request, context):
            yield from list(books.values())
            if request.id:
                context.abort(grpc.StatusCode.ABORTED, "the list has changed")

        def CountBooks(self, sent, context):
            return messages.Count(total=len(list(sent)))

        def Stall(self, request, context):
            stalls.append(request)
            time.sleep(5)
            return request

        def CountStalls(self, request, context):
            return messages.Count(total=len(stalls))

    server = grpc.server(ThreadPoolExecutor(8))
    services.add_StoreServicer_to_server(Store(), server)
    reflection.enable_server_reflection(["store.Store"], server)
    pair = (Path("server.key").read_bytes(), Path("server.pem").read_bytes())
    port = server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([pair]))
    server.start()
    print(port, flush=True)
    server.wait_for_termination()


def serve_websocket():
    def admit(connection, request):
        return None if request.headers.get("Authorization") == AUTHORIZATION else connection.respond(401, "log in")

    connections = []

    def count_open():
        """Gives the connections of earlier cases a few seconds to close."""
        for _ in range(50):
            count = sum(connection.state is State.OPEN for connection in connections)
            if count == 1:
                break
            time.sleep(0.1)
        return count

    def echo(connection):
        connections.append(connection)
        connection.ping().wait()
        connection.send(json.dumps({"path": connection.request.path}))
        for message in connection:
            if message == "crash":
                connection.close(1011, "it crashed")
            elif message == "who":
                connection.send(f"{count_open()} open")
            else:
                connection.send(b"\x00\xff" if message == "bytes" else message)

    with serve(echo, "127.0.0.1", 0, process_request=admit) as server:
        print(server.socket.getsockname()[1], flush=True)
        server.serve_forever()


def serve_graphql():
    schema = graphql.build_schema("""
        type Query { book(id: ID!): Book, books(first: Int! = 5): BookConnection!, search: [Hit!]! }
        type Mutation { "Add a book." createBook(input: NewBook!): CreateBookPayload! }
        input NewBook { title: String!, state: State = DRAFT }
        enum State { DRAFT, PUBLISHED }
        union Hit = Book | Author
        type Book { id: ID!, title: String!, state: State!, author: Author, cover(size: Int!): String }
        type Author { id: ID!, title: Int, books: [Book!]! }
        type BookConnection { edges: [BookEdge!]! }
        type BookEdge { node: Book! }
        type CreateBookPayload { book: Book }
    """)
    books = {}

    def create_book(_, input):
        key = str(len(books) + 1)
        books[key] = {"__typename": "Book", "id": key, **input}
        return {"book": books[key]}

    root = {
        "createBook": create_book,
        "book": lambda _, id: books[id],
        "books": lambda _, first: {"edges": [{"node": book} for book in books.values()][:first]},
        "search": lambda _: list(books.values()),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
            result = graphql.graphql_sync(schema, asked["query"], root, variable_values=asked.get("variables"))
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(result.formatted).encode())

    server = HTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()


{"grpc": serve_grpc, "websocket": serve_websocket, "graphql": serve_graphql}[sys.argv[1]]()

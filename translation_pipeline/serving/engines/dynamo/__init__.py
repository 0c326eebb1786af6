"""NVIDIA Dynamo: a frontend and its workers as one server, on one node or many."""

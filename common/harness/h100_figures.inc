R"json({"schema": 1, "name": "H100", "labs": []})json"

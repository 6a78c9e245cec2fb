openapi: 3.1.0
info: {title: Library API, version: "1"}
servers: [{url: /v1}]
security: [{key: []}]
paths:
  /shelves:
    post:
      operationId: createShelf
      summary: Create a shelf
      requestBody:
        content:
          application/json:
            schema:
              allOf:
                - {type: object, required: [name], properties: {name: {type: string}}}
                - {type: object, properties: {id: {type: integer, readOnly: true}, pin: {type: string}}}
      responses:
        "200":
          description: The shelf.
          content: {application/json: {schema: {$ref: "schemas.yaml#/Shelf"}}}
          links:
            Label: {operationId: printLabel, parameters: {code: "$response.body#/barcode"}}
  /shelves/{shelf}:
    parameters: [{name: shelf, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getShelf
      responses: &shelf
        "200": {description: The shelf., content: {application/json: {schema: {$ref: "schemas.yaml#/Shelf"}}}}
    patch:
      operationId: renameShelf
      summary: Rename a shelf
      requestBody: {content: {application/json: {schema: {properties: {name: {type: string}}}}}}
      responses: *shelf
    delete:
      operationId: deleteShelf
      responses: {"204": {description: Gone.}}
  /shelves/{shelf}/loans:
    post:
      operationId: openLoan
      requestBody:
        content:
          application/json:
            schema:
              oneOf:
                - {type: object, required: [isbn], properties: {isbn: {type: string}}}
                - {type: object, required: [title], properties: {title: {type: string}}}
      responses: &loan
        "200": {description: The loan., content: {application/json: {schema: {$ref: "schemas.yaml#/Loan"}}}}
  /shelves/{shelf}/loans/{index}:
    parameters: [{name: index, in: path, required: true, schema: {type: integer}}]
    get:
      operationId: getLoan
      responses: *loan
    patch:
      operationId: editLoan
      requestBody: {content: {application/json: {schema: {properties: {state: {type: string}, note: {type: string}}}}}}
      responses: *loan
  /labels/{code}:
    get:
      operationId: printLabel
      responses: {"200": {description: A picture., content: {image/png: {schema: {type: string, format: binary}}}}}
  /search/{plain}/{dotted}/{matrix}:
    get:
      operationId: search
      parameters:
        - {name: plain, in: path, required: true, schema: {type: array}}
        - {name: dotted, in: path, required: true, style: label, explode: true, schema: {type: array}}
        - {name: matrix, in: path, required: true, style: matrix, explode: true, schema: {type: object}}
        - {name: tag, in: query, schema: {type: array}}
        - {name: csv, in: query, explode: false, schema: {type: array}}
        - {name: pipes, in: query, style: pipeDelimited, explode: false, schema: {type: array}}
        - {name: range, in: query, style: deepObject, explode: true, schema: {type: object}}
        - {name: page, in: query, schema: {type: object}}
        - {name: where, in: query, content: {application/json: {schema: {type: object}}}}
        - {name: X-Trace, in: header, schema: {type: array}}
        - {name: Host, in: header, schema: {type: string}}
        - {name: theme, in: cookie, schema: {type: string}}
      responses: &ok {"200": {description: Done.}}
  /fines/pay:
    post:
      operationId: payFine
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {properties: {amount: {type: number}, note: {type: string}}}
      responses: *ok
  /covers:
    post:
      operationId: uploadCover
      requestBody:
        content:
          multipart/form-data:
            schema: {properties: {caption: {type: string}, image: {type: string, format: binary}}}
      responses: *ok
    put:
      operationId: replaceCover
      requestBody: {content: {application/octet-stream: {}}}
      responses: *ok
    patch:
      operationId: embedCover
      requestBody: {content: {application/json: {schema: {properties: {data: {type: string, contentEncoding: base64}}}}}}
      responses: *ok
  /fines/{id}:
    get:
      operationId: getFine
      responses:
        "200":
          description: The fine, in an envelope.
          content:
            application/json:
              schema: {properties: {status: {type: string}, data: {properties: {id: {type: integer}, status: {type: string}}}}}
  /me:
    get:
      responses: *ok
  /remote:
    post:
      operationId: borrowElsewhere
      parameters: [{$ref: "https://elsewhere.example/common.yaml#/Page"}]
      responses: *ok
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}

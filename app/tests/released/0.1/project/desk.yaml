openapi: 3.0.3
info: {title: Desk, version: "1"}
paths:
  /tickets:
    post:
      operationId: openTicket
      requestBody:
        content:
          application/json:
            schema:
              required: [title]
              properties: {title: {type: string}, kind: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Ticket"}
  /tickets/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get:
      operationId: getTicket
      parameters:
        - {name: view, in: query, schema: {type: string}}
        - {name: X-Trace, in: header, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Ticket"}
    delete:
      responses:
        "200": {description: Gone}
  /admin:
    post:
      operationId: adminReset
      responses:
        "200": {description: Done}
components:
  responses:
    Ticket:
      description: A ticket
      content:
        application/json:
          schema:
            required: [id, state]
            properties:
              id: {type: integer}
              state: {type: string}
              hours: {type: number}
              labels: {type: array, items: {type: string}}
              pin: {type: string}

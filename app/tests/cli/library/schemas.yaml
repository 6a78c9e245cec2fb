Shelf:
  type: object
  required: [id, name]
  properties:
    id: {type: integer}
    name: {type: string}
    barcode: {type: string}
    pin: {type: string}
    parent: {$ref: "#/Shelf"}
    $ref: {type: string}
Loan:
  type: object
  properties:
    id: {type: integer}
    number: {type: integer}
    state: {type: string}

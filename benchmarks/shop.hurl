POST {{shop}}/login
{"username": "tester", "password": "123"}
HTTP 200
[Captures]
token: jsonpath "$.token"

GET {{shop}}/products?type=vip
HTTP 200
[Captures]
product: jsonpath "$[0].id"

POST {{shop}}/cart
Authorization: Bearer {{token}}
{"product_id": {{product}}, "quantity": 1}
HTTP *
[Captures]
cart: jsonpath "$.id"

POST {{shop}}/orders
Authorization: Bearer {{token}}
{"cart_id": {{cart}}}
HTTP *
[Captures]
order: jsonpath "$.id"

POST {{shop}}/orders/{{order}}/cancel
Authorization: Bearer {{token}}
HTTP 200

GET {{shop}}/orders/{{order}}
Authorization: Bearer {{token}}
HTTP 200
[Asserts]
jsonpath "$.status" == "CANCELLED"

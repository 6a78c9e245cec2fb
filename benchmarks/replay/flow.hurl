POST {{shop}}/login
{"email": "userNUMBER@test.com", "password": "secret-NUMBER"}
HTTP 200
[Captures]
token: jsonpath "$.token"

GET {{shop}}/products/vip
HTTP 200
[Captures]
product: jsonpath "$.id"

POST {{shop}}/cart
Authorization: Bearer {{token}}
{"product_id": {{product}}, "quantity": 1}
HTTP 200
[Captures]
cart: jsonpath "$.id"

POST {{shop}}/orders
Authorization: Bearer {{token}}
{"cart_id": {{cart}}}
HTTP 200
[Captures]
order: jsonpath "$.id"

POST {{shop}}/orders/{{order}}/pay
Authorization: Bearer {{token}}
{"method": "balance"}
HTTP 200
[Asserts]
jsonpath "$.status" == "SUCCESS"

GET {{shop}}/orders/{{order}}
Authorization: Bearer {{token}}
HTTP 200
[Asserts]
jsonpath "$.status" == "PAID"

# language: en
@shop
Feature: Pay
  Background:
    Given I am logged in
  Rule: Cards
    @id:PAY-1
    Scenario Outline: Pay for <type>
      When I order a <type> product
        | quantity | 2 |
      And I pay by card
        """
        A note
        """
      Then the status is <status>
      Examples:
        | type | status |
        | vip  | PAID   |

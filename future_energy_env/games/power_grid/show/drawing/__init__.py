"""The table as a picture, and the moves as a person is offered them."""

"""What the tests share. None of it calls the code under test to learn an expected value."""

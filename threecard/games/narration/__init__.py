"""Games in words. The page's narrator says the same, and a test holds it to this one."""

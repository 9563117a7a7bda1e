"""MemoBench: does the model remember what left the view?"""

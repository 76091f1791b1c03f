"""What editors do with a night's database: decide during it, and review it afterwards."""

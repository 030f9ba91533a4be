from threecard.cli.reports import page_at as page_at

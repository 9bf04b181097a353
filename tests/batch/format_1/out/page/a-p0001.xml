<?xml version='1.0' encoding='UTF-8'?>
<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">
  <Metadata>
    <Creator>sparsedoc</Creator>
    <Created>2027-01-05T10:09:19+00:00</Created>
    <LastChange>2027-01-05T10:09:19+00:00</LastChange>
  </Metadata>
  <Page imageFilename="images/a-p0001.jpg" imageWidth="56" imageHeight="84">
    <TableRegion id="r1" comments="table">
      <Coords points="11,17 34,17 34,28 11,28" conf="0.9" />
    </TableRegion>
  </Page>
</PcGts>
"""Function words, which say little about a text's subject."""

_LISTS = {
    "english": """
        a about above after again against all almost also although always am among an and another
        any are as at be because been before being below between both but by can cannot could d
        did do does doing done down during each either else even ever every few for from further
        had has have having he her here hers herself him himself his how however i if in into is
        it its itself just ll m many may me might more most much must my myself neither never no
        nor not now of off often on once only onto or other others our ours ourselves out over own
        per re s same shall she should since so some still such t than that the their theirs them
        themselves then there therefore these they this those though through thus to too toward
        towards under until up upon us ve very was we well were what when where whether which
        while who whom whose why will with within without would yet you your yours yourself
        yourselves""",
    "german": """
        aber alle als also am an auch auf aus bei bin bis da dann das dass dem den denn der des
        die dies diese dieser doch du durch ein eine einem einen einer eines er es für haben hat
        hatte ich ihm ihn ihr ihre im in ist kann man mich mir mit nach nicht noch nur oder sein
        seine sich sie sind so über um und uns unter vom von vor war was wenn werden wie wir wird
        wurde zu zum zur""",
    "french": """
        à au aussi aux avait avec c ce ces cette comme d dans de des donc dont du elle elles en
        est et étaient était été être eux il ils j je l la le les leur leurs lui m ma mais me même
        mes moi mon n ne ni nos notre nous on ont ou où par pas plus pour qu que qui s sa sans se
        ses si son sont sur t te tous tout tu un une vos votre vous y""",
    "spanish": """
        a al como con cual cuando de del desde donde e el él ella ellos en entre era es esa ese
        esta está este esto fue ha han hasta hay la las le les lo los más me mi muy ni no nos o
        para pero por porque que qué se ser si sin sobre son su sus también te todo todos tu un
        una uno y ya yo""",
    "italian": """
        a ad agli ai al alla alle anche che chi ci come con cui d da dal dalla degli dei del dell
        della delle di e è ed era essere fra gli ha hanno i il in io l la le lo loro lui ma mi ne
        nei nel nella noi non o per più quale quella quello questa questo se si sono su sua suo
        sul tra tutti tutto un una uno vi""",
    "dutch": """
        aan al als bij dan dat de den der des deze die dit door een en er geen haar had hebben
        heeft hem het hij hun ik in is kan maar me men met mij mijn naar niet nog nu of om onder
        ons ook op over te tot u uit van voor waren was wat we werd wij worden wordt zal ze zich
        zij zijn zo zou""",
    "portuguese": """
        a à ao aos as até com como da das de do dos e é ela ele eles em entre era essa esse esta
        está este eu foi há isso já lhe mais mas me muito na não nas nem no nos o os ou para pela
        pelo por quando que se sem ser seu seus sua suas também tem um uma""",
}


def stop_words(language: str | None) -> list[str]:
    """The stop words of a language. Languages without a list here keep all their words."""
    return _LISTS.get(language or "", "").split()
